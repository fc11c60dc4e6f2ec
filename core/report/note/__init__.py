"""The morning note, for a reader who is no statistician: a page, a short text and a workbook."""
