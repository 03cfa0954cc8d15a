"""A table saved in each format, as the usual library for that format saves it."""

import pandas as pd
import pyreadstat


def write_xls(frame, path):
    import xlwt

    book = xlwt.Workbook()
    sheet, date = book.add_sheet("Sheet1"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for column, (name, cells) in enumerate(frame.items()):
        sheet.write(0, column, name)
        for row, cell in enumerate(cells, 1):
            if pd.notna(cell):
                sheet.write(row, column, cell, *[date] * isinstance(cell, pd.Timestamp))
    book.save(path)


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
    "xls": write_xls,
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "dta": lambda frame, path: pyreadstat.write_dta(frame, str(path)),
}
