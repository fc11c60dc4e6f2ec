"""The rows of one sheet of a workbook."""

import io
import re
import shutil
import zipfile
import zlib

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.text import caseless
from freight.core.sources.cells import Grid, check_size, filled_rows
from freight.core.spec.sources import FileSource

ZIP_ERRORS = (zipfile.BadZipFile, OSError, EOFError, zlib.error, RuntimeError, ValueError)
FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")

# How each format says that its days count from 1904. Calamine applies that only to cells that are formatted as dates.
XLS_1904 = b"\x22\x00\x02\x00\x01\x00\x0e\x00\x02\x00"  # the record Date1904, and the start of the next one
ZIPPED_1904 = {
    "xl/workbook.xml": rb"""date1904\s*=\s*["'](1|true)""",
    "xl/workbook.bin": rb"\x99\x01[\x0c-\x7f][%b]" % re.escape(bytes(range(1, 256, 2))),  # BrtWbProp's lowest bit
    "content.xml": rb"""null-date[^>]{1,200}["']1904-""",
}


def read_workbook(content: bytes, source: FileSource) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            _check_unpacked(archive, source)
            content = _repacked(archive)
            parts = set(ZIPPED_1904) & set(archive.namelist())
            from_1904 = any(re.search(ZIPPED_1904[part], archive.read(part)) for part in parts)
        else:
            from_1904 = XLS_1904 in content
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if source.sheet:
            names = [name for name in book.sheet_names if caseless(name.strip()) == caseless(source.sheet.strip())]
            if not names:
                raise InputError(
                    f'{source.path} has no sheet "{source.sheet}". {suggest(source.sheet, book.sheet_names)}'
                )
        else:
            visible = (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
            names = [name for name in visible if book.get_sheet_by_name(name, load_merged_cells=False).width > 1]
            if len(names) > 1:
                raise InputError(f"{source.path} has several sheets. Set `sheet` to one of: {', '.join(names)}.")
        if not names:
            return Grid([])
        rows = book.get_sheet_by_name(names[0], load_merged_cells=False).to_python(skip_empty_area=False)
    except (CalamineError, *ZIP_ERRORS) as error:
        raise InputError(f"{source.path} is not a workbook that can be read: {error}.") from error
    day_zero = "1904-01-01" if from_1904 else Grid.day_zero
    return Grid(filled_rows(enumerate(rows, start=1), source), sheet=names[0], day_zero=day_zero)


def _repacked(archive: zipfile.ZipFile) -> bytes:
    """A zip file describes each member twice. Some exports give two different times there, which calamine refuses."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as member, copy.open(name, "w") as copied:
                shutil.copyfileobj(member, copied)
    return content.getvalue()


def _check_unpacked(archive: zipfile.ZipFile, source: FileSource) -> None:
    """A small workbook can unpack to gigabytes, or place one cell so far out that its sheet takes them."""
    check_size(source, unpacked=sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        width = height = 0
        with archive.open(member) as file:  # It raises where a member is larger than it claims.
            while chunk := file.read(1 << 24) + file.readline(1 << 10):
                if cells := FILLED_CELL.findall(chunk):
                    letters = max((column for column, _ in cells), key=lambda column: (len(column), column))
                    width = max(width, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
                    height = max(height, *(int(row) for _, row in cells))
        check_size(source, cells=width * height)
