def test_tidies_the_name(submission, draw):
    """The name is trimmed, in lower case and joined by underscores, and has the highest level."""
    words, peak = draw.words(draw.number(2, 3)), draw.number(130, 400)
    run = submission.run(conf={"station": f" {' '.join(words).title()}  ", "levels": [95, peak, 110]})
    assert run["show"].output == [f"{'_'.join(words)}-{peak}cm.csv"]
