"""Builds minimal PDF files for tests."""


def build_pdf(*lines, title=None, more_pages=()):
    """Return a PDF whose first page has `lines`, each a string or a (text, font size) pair.

    Each item of `more_pages` is the only line of an additional page.
    """
    pages = [lines, *([line] for line in more_pages)]
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    return f"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [{kids}] /Count {len(pages)}>> endobj
3 0 obj <<{"" if title is None else f"/Title ({title})"}>> endobj
{"".join(_format_page(4 + 2 * number, page) for number, page in enumerate(pages))}
trailer <</Root 1 0 R /Info 3 0 R>>
%%EOF""".encode()


def _format_page(number, lines):
    """Return the page object with the given `number`, and its content stream."""
    sized_lines = [(line, 10) if isinstance(line, str) else line for line in lines]
    content = " ".join(
        f"BT /F {size} Tf 20 {780 - 24 * row} Td ({text}) Tj ET"
        for row, (text, size) in enumerate(sized_lines)
    )
    return f"""
{number} 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {number + 1} 0 R
  /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
{number + 1} 0 obj <</Length {len(content)}>> stream
{content}
endstream endobj"""
