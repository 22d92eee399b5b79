REWRITE = {'("path", "text")': '("text", "path")', '"w"': '"w+"'}


def test_right_code_passes(tests):
    """Your tests pass on the right code, and on a rewrite that behaves in the same way."""
    tests.check_they_pass()
    tests.check_they_pass(REWRITE)


def test_catches_an_untemplated_text(tests):
    """A test fails when `text` is left out of `template_fields`."""
    tests.check_they_catch({'("path", "text")': '("path",)'})


def test_catches_an_untemplated_path(tests):
    """A test fails when `path` is left out of `template_fields`."""
    tests.check_they_catch({'("path", "text")': '("text",)'})


def test_catches_a_stale_path(tests):
    """A test fails when the file goes to a path that `__init__` worked out, before rendering."""
    tests.check_they_catch(
        {
            "self.path = path": "self.path = path; self._target = Path(path)",
            "target = Path(self.path)": "target = self._target",
        }
    )


def test_catches_a_missing_folder(tests):
    """A test fails when a missing folder is not made."""
    tests.check_they_catch({"target.parent.mkdir(parents=True, exist_ok=True)": "pass"})


def test_catches_appending(tests):
    """A test fails when a second run adds to the file."""
    tests.check_they_catch({'"w"': '"a"'})
