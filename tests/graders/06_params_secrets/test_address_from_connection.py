def test_uses_the_named_connection(submission, draw):
    """The address comes from the connection that the run names."""
    name, login, folder = draw.words(3)
    host, port, path = f"{name}.example", draw.number(8000, 8999), f"/{folder}/prices"
    connections = {
        "fund_site": {"conn_type": "http", "host": "fund.example", "login": "reader"},
        f"{name}-site": {
            "conn_type": "http",
            "host": host,
            "port": port,
            "login": login,
            "extra": {"path": path},
        },
    }
    run = submission.run(conf={"conn_id": f"{name}-site"}, connections=connections)
    assert run["fetch"].output == [f"Fetching https://{host}:{port}{path} as {login}"]


def test_copes_with_a_bare_connection(submission, draw):
    """With no port there is no colon, and with no path in the extra it is `/prices`."""
    host, login = f"{draw.word()}.example", draw.word()
    site = {"conn_type": "http", "host": host, "login": login} | draw.pick([{}, {"extra": {"timeout": 30}}])
    run = submission.run(connections={"fund_site": site})
    assert run["fetch"].output == [f"Fetching https://{host}/prices as {login}"]
