"""Progress bars. Only a terminal shows them, so a scheduled command does not wait for this import."""

from rich.console import Console
from rich.progress import Progress, TextColumn


class Bars(Progress):
    """One for each task that is under way."""

    def __init__(self, console: Console) -> None:
        columns = (TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:])
        super().__init__(*columns, console=console, transient=True, redirect_stdout=False)

    def move(self, name: str, done: int, total: int) -> None:
        bar = next((task.id for task in self.tasks if task.description == name), None)
        if done < total:
            self.update(self.add_task(name) if bar is None else bar, completed=done, total=total)
        elif bar is not None:
            self.remove_task(bar)
