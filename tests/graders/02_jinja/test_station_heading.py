def test_fills_in_any_station(submission, draw):
    """The heading has the station, its river, the last reading and the change since the first."""
    name, river = draw.word().title(), draw.word().title()
    first, change = draw.number(100, 200), draw.pick([draw.number(5, 30), -draw.number(5, 30)])
    levels = [first, *range(300, 300 + draw.number(2, 5)), first + change]
    run = submission.run(conf={"station": {"name": name, "river": river}, "levels": levels})
    assert run["show"].output == [f"{name} on the {river}: {first + change} cm, change {change} cm"]
