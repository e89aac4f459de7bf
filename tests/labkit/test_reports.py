from labkit.checking.assess import Outcome
from labkit.findings import Finding
from labkit.reports import Report, summary

SLIP = Finding("slip", "Look here.", "x = 1\nf(x)  # gives 2", "log_det = d < 2", "d")


def report(*findings, printed=""):
    outcomes = {"right": Outcome("right", False, findings, printed=printed)}
    return Report("f", outcomes | {"robust": Outcome("robust", False, findings)})


def test_the_faulty_part_is_marked_where_it_stands_alone():
    for shown in (report(SLIP), summary({"f": report(SLIP)})):
        assert "      log_det = d < 2\n                ^" in str(shown)
        assert ">log_det = <mark" in shown._repr_html_()
        assert ">d</mark> &lt; 2</pre>" in shown._repr_html_()


def test_an_example_keeps_its_lines():
    assert f">{SLIP.example}</pre>" in report(SLIP)._repr_html_()


def test_every_cross_has_a_reason_and_no_reason_is_given_twice():
    text = str(report(SLIP))
    assert text.count("✗") == text.count("→") == 2
    assert text.count(SLIP.message) == 1


def test_a_students_text_stays_text_in_the_html():
    tag = "<img src=x onerror=alert(1)>"
    page = report(Finding("raises", tag, tag, tag, tag), printed=tag)._repr_html_()
    assert page.count("&lt;img") == 4
    assert "<img" not in page
