"""The sheets of an Excel or OpenDocument workbook, as rows of plain values."""

from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from vinculum.ingest.archives import open_zip
from vinculum.ingest.sheet_sizes import check_size, check_zipped_workbook
from vinculum.ingest.source import Source, UnreadableError


def sheets(source: Source) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """Each visible sheet that has anything in it: its name, and its rows from the first."""
    with source.seekable() as file:
        if source.head.startswith(b"PK"):
            with open_zip(file) as archive:
                check_zipped_workbook(archive)
        check_size(file.seek(0, 2))
        file.seek(0)
        try:
            workbook = CalamineWorkbook.from_filelike(file)
            for about in workbook.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    if sheet.start is not None:
                        yield about.name, (list(map(_plain, row)) for row in sheet.iter_rows())
        except PasswordError as error:
            raise UnreadableError("the workbook has a password: save it without one") from error
        except CalamineError as error:
            raise UnreadableError(f"not a readable workbook: {error}") from error


def _plain(cell: Any) -> Any:
    """A workbook keeps every number as a float, and an empty cell comes as an empty text."""
    if isinstance(cell, str):
        return cell.strip().replace("\r\n", "\n") or None
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell) if isinstance(cell, timedelta) else cell
