"""A workbook's copy has all that the workbook had."""

import gzip
import io
import zipfile

import openpyxl
import pytest
from lxml import etree
from openpyxl.worksheet.table import Table

from mask_transformer_plugin import InputError
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.files.writers import open_writer

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["review", "label", "day"], ["The soup was cold.", 0, 20240131], ["We had to wait.", 0, 5]]


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(change=lambda sheet: None, replacements=(), extra=()):
    """What openpyxl cannot write is put into the XML."""
    book, plain, content = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    change(book.active)
    book.save(plain)
    parts = parts_of(plain.getvalue()) | dict(extra)
    for old, new in dict(replacements).items():
        assert any(old in data for data in parts.values())
        parts = {name: data.replace(old, new) for name, data in parts.items()}
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def copy(tmp_path):
    def run(content, out="b.xlsx", *, append=False):
        (tmp_path / "a.xlsx").write_bytes(content)
        source = Input(str(tmp_path / "a.xlsx"), ReadingOptions(text_column="review"))
        with source.open() as stream:
            table = source.table(stream)
            with open_writer(tmp_path / out, table, {"new": str, "quality": float}) as writer:
                records = list(source.records(table))
                for row, text in records:
                    writer.write(row, None if text is None else [text.upper(), 0.5])
                if append:
                    writer.append(records[1].row, {0: "=So hot", 1: "1"}, [None, 0.25])
        table.warn()
        return (tmp_path / out).read_bytes()

    return run


def sheet_of(content):
    return openpyxl.load_workbook(io.BytesIO(content)).active


def test_what_openpyxl_would_change_or_lose_is_kept(copy):
    def as_date(sheet):
        sheet["C2"].number_format = "yyyy-mm-dd"  # far beyond the last date

    sparkline = (
        b'<extLst><ext uri="{05C60535}"><s:sparkline xmlns:s="urn:x">B2:B3</s:sparkline></ext></extLst>'
    )
    spilled = b'<c r="C3" cm="1"><f t="array" ref="C3">SEQUENCE(1)*5</f>'
    checkboxes = {"xl/featurePropertyBag/featurePropertyBag.xml": b"<bags/>"}
    before = parts_of(
        content := workbook(
            as_date, {b"</worksheet>": sparkline + b"</worksheet>", b'<c r="C3" t="n">': spilled}, checkboxes
        )
    )
    after = parts_of(copy(content))
    old, new = (etree.fromstring(parts.pop(SHEET)) for parts in (before, after))
    assert after == before
    added = [cell for cell in new.iter("{*}c") if cell.get("r")[0] in "DE"]
    for cell in added:
        cell.getparent().remove(cell)
    new.find("{*}dimension").set("ref", "A1:C3")
    assert len(added) == 6 and etree.tostring(new) == etree.tostring(old)


@pytest.mark.parametrize(
    ("stored", "text"),
    [(b"a_x005F_x0020_b", "a_x0020_b"), (b"a _xD83D__xDE00_", "a 😀"), (b"a_x000D_b", "a\rb")],
)
def test_escapes_are_undone_once_and_made_again(copy, tmp_path, stored, text):
    copy(workbook(replacements={b"The soup was cold.": stored}))
    for column, expected in (("review", text), ("new", text.upper())):
        assert next(Input(str(tmp_path / "b.xlsx"), ReadingOptions(column)).texts()) == expected


def test_a_table_is_extended_over_the_new_columns_and_rows(copy):
    content = workbook(lambda sheet: sheet.add_table(Table(displayName="Reviews", ref="A1:C3")))
    sheet = sheet_of(copy(content, append=True))
    table = sheet.tables["Reviews"]
    assert (table.ref, table.autoFilter.ref) == ("A1:E4", "A1:E4")
    assert table.column_names == [cell.value for cell in sheet[1]] == [*ROWS[0], "new", "quality"]
    assert [cell.value for cell in sheet[4]] == ["=So hot", 1, 20240131, None, 0.25]
    assert sheet["A4"].data_type == "s" and sheet["A4"].quotePrefix


def test_a_filter_is_extended_or_a_warning_says_that_it_was_not(copy, caplog):
    def filtered(cells):
        return workbook(lambda sheet: setattr(sheet.auto_filter, "ref", cells))

    assert sheet_of(written := copy(filtered("A1:C3"))).auto_filter.ref == "A1:E3"
    assert b"$A$1:$E$3" in parts_of(written)["xl/workbook.xml"] and "outside" not in caplog.text
    assert sheet_of(copy(filtered("A1:B3"))).auto_filter.ref == "A1:B3"
    assert "outside the table or filter A1:B3" in caplog.text


def test_a_formula_without_a_result_is_named(copy, caplog):
    copy(workbook(lambda sheet: sheet.append(["=A2", 0])))
    assert "row 4: a formula has no stored result" in caplog.text


def test_a_copy_may_be_packed_and_a_template_stays_one(copy):
    assert sheet_of(gzip.decompress(copy(workbook(), "b.xlsx.gz")))["D2"].value == "THE SOUP WAS COLD."
    template = workbook(replacements={b"sheet.main": b"template.main"})
    with pytest.raises(InputError, match="pass --out FILE.xltx"):
        copy(template)
    assert sheet_of(copy(template, "b.xltx"))["D3"].value == "WE HAD TO WAIT."


def test_strict_open_xml_is_named(copy):
    strict = {b"schemas.openxmlformats.org/officeDocument/2006": b"purl.oclc.org/ooxml/officeDocument"}
    with pytest.raises(InputError, match="Strict Open XML; save it as an ordinary"):
        copy(workbook(replacements=strict))
