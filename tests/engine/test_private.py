def test_airflows_private_names_are_where_we_left_them(run_body):
    run = run_body("""
        import inspect
        from pathlib import Path
        from daglings.engine.worker import private
        print([name for name, (owner, attribute) in private.SEAMS.items() if not hasattr(owner, attribute)])
        print({"scheduled_tis", "dr", "session"} - {*DAG.test.__code__.co_varnames, *DAG.test.__code__.co_cellvars})
        hook = Path(private.SHELL_HOOK_FILE).read_text()
        print(private.SHELL_OUTPUT_STARTS in hook, private.SHELL_OUTPUT_ENDS in hook)
    """)
    assert run.parse_output == ["[]", "set()", "True True"], run.error
