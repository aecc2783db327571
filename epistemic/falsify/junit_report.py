"""A report as JUnit XML, which CI services show as a list of tests."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from epistemic.export.table_rendering import cell
from epistemic.falsify.report_text import headline, render_verdict
from epistemic.falsify.verdicts import Report

_NOT_XML = str.maketrans("\ufffe\uffff", "\ufffd\ufffd")


def as_junit(report: Report) -> str:
    """It fails just when the exit code does. What is untested or inconclusive is skipped, not passed."""
    suite = Element("testsuite", name="epistemic validate")
    for verdict in report:
        name, ara = cell(f"{verdict.id}: {verdict.title}"), cell(verdict.ara)
        case = SubElement(
            suite, "testcase", name=name, classname=ara, file=cell(verdict.file), line=str(verdict.line)
        )
        left_open = report.strict and verdict.left_open
        if verdict.verdict == "survived" and not (left_open or verdict.scope_fitted_in):
            detail = SubElement(case, "system-out")
        else:
            tag = "failure" if verdict.is_news or left_open else "skipped"
            message = "Inconclusive: " * (verdict.verdict == "inconclusive") + headline(verdict)
            detail = SubElement(case, "error" if verdict.verdict == "error" else tag, message=cell(message))
        detail.text = render_verdict(verdict)
    for diagnostic in report.diagnostics:
        if diagnostic.severity == "error":
            case = SubElement(suite, "testcase", name=cell(diagnostic.file), classname="evidence")
            SubElement(case, "error", message=cell(str(diagnostic)))
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'.translate(
        _NOT_XML
    )
