from daglings.authoring.mutation import mutants
from daglings.authoring.scaffolding import scaffold
from daglings.cli import main
from daglings.course import Course

SOLUTION = """\
class Café(BaseOperator):
    template_fields = ("url", "path")
a = Bash(task_id="a", bash_command='cat "$FILE" {{ params.name | trim }} {{ ds }}', retries=2)
late = size > 3
a >> b >> c
"""


def mutated_lines(solution, starter=""):
    original = set(solution.split("\n"))
    found = mutants({"x.py": solution}, {"x.py": starter}, {"name": "gauges"})
    return [
        line.strip() for mutant in found for line in mutant.files["x.py"].split("\n") if line not in original
    ]


def test_each_kind_of_mutant_is_made():
    text = "\n".join(mutated_lines(SOLUTION))
    expected = ['( "path")', "cat $FILE", "{{ params.name }}", "{{ ds_nodash }}", "}} 2025-03-14'", "}}', )"]
    assert [part for part in [*expected, "size <= 3", "a >> b; c", "a << b >> c"] if part not in text] == []


def test_a_param_is_replaced_by_its_default():
    assert mutated_lines('say = "{{ params.name }}"') == ['say = "gauges"']


def test_lines_that_the_starter_gives_are_left_alone():
    assert mutated_lines(SOLUTION, starter=SOLUTION.replace("size > 3", "...")) == ["late = size <= 3"]


def test_mutate_counts_what_the_grader_misses_and_needs_a_solution_that_passes(tmp_path, capsys):
    scaffold(tmp_path, "trial", None)
    exercise, command = Course(tmp_path).exercise("trial"), ["mutate", "--course", str(tmp_path)]
    exercise.grader.write_text(exercise.grader.read_text().partition("def test_follows")[0])
    assert main(command) == 1
    assert "missed, line 5: trial.py: make constant: {{ params.table }}" in capsys.readouterr().out
    (exercise.solution_folder / exercise.main_file).write_text("import nothing_such")
    assert main(command) == 2
    assert "does not pass" in capsys.readouterr().err
