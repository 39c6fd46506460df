"""Small documents in each format, with the same facts in them."""

import io
import json
import zipfile

REFUNDS = "Refunds are paid within 14 days of the return."
SHIPPING = "Standard shipping takes three to five working days."
POLICY = f"Our shop opened in the old harbour. {REFUNDS} {SHIPPING}"
ABOUT_REFUNDS = "How soon are refunds paid?"
ABOUT_SHIPPING = "How long does shipping take?"
UNCOVERED = "Who painted the ceiling of the Sistine Chapel?"


def pdf(*pages):
    """Each page is a list of lines."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for lines in pages:
        text = "BT /F 11 Tf 40 750 Td 14 TL " + " ".join(f"({line}) '" for line in lines) + " ET"
        place = f"/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
        objects += [
            f"<</Type/Page{place}{font}>>",
            f"<</Length {len(text)}>>stream\n{text}\nendstream",
        ]
    body = "".join(f"{number} 0 obj {it} endobj\n" for number, it in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n%%EOF".encode()


def docx(*paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>',
        )
    return data.getvalue()


def json_lines(*records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


FORMATS = {
    "policy.txt": POLICY,
    "policy_windows.txt": POLICY.replace(". ", ".\r\n").encode("utf-16"),
    "policy.md": f"# Shop\n\n## Returns\n\n{REFUNDS}\n\n## Delivery\n\n{SHIPPING}\n",
    "policy.py": f'"""{REFUNDS}"""\n\nDAYS = 14\n',
    "policy.html": f"<script>refunds()</script><h1>Shop</h1><p>{REFUNDS}</p><p>{SHIPPING}</p>",
    "policy.pdf": pdf(
        ["Our shop opened in the old harbour. Refunds are paid", "within 14 days of the return."]
    ),
    "policy.docx": docx(SHIPPING, REFUNDS),
    "policy.csv": f"Shop policy;\n\nTopic;Rule\nReturns;{REFUNDS}\nDelivery;{SHIPPING}\n",
    "policy.jsonl": json_lines({"doc_id": "policy.jsonl", "title": "Shop", "content": POLICY}),
}
