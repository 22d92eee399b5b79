// Keeps an exercise's panel and the editor beside it in step. The classes are set in daglings/notebook/exercises.py.

// In a narrower window, the file browser takes room that the lesson and the editor need.
const WIDE_WINDOW = 1700;

const nextFrame = () => new Promise(requestAnimationFrame);

const isExerciseFile = ({ context }) => /(^|\/)exercises\//.test(context.path);

function isInExercise(path, panel) {
  const folder = panel.querySelector("[data-folder]")?.dataset.folder;
  return Boolean(folder) && path.startsWith(`${folder}/`);
}

function isOnScreen(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < window.innerHeight;
}

// After a long cell, the cause of a failure is below the edge. The page stays if the learner has scrolled away.
export async function showCause(cell) {
  await nextFrame();
  if (!isOnScreen(cell) || cell.querySelector(".dl-panel")) return;
  const cause = cell.querySelector(".dl-advice") ?? cell.querySelector(".dl-bad pre:has(> b)");
  cause?.scrollIntoView({ block: "nearest" });
}

// A question's answer comes under its last option, which is often at the edge. The class is set in prediction.py.
async function showAnswer(answer) {
  await nextFrame();
  if (!answer.isConnected || !isOnScreen(answer.parentElement)) return;
  (answer.querySelector("[role=status]") ?? answer).scrollIntoView({ block: "nearest" });
}

// The next question of a quiz replaces the last one, whose top may be above the edge by then.
export function showNextQuestion({ target }) {
  const quiz = target.closest?.(".dl-quiz > .widget-button")?.parentElement;
  quiz?.firstElementChild.scrollIntoView({ block: "nearest" });
}

export class EditorPane {
  #lessons = new Set();
  #awaitedVerdict = null;

  constructor(app, shell, editors) {
    this.shell = shell;
    this.editors = editors;
    this.contents = app.serviceManager.contents;
    this.restored = app.restored;
    app.commands.commandExecuted.connect((_, { id, args, result }) => {
      if (id === "docmanager:open" && args.options?.mode === "merge-right") this.#afterOpen(args.path, result);
      // An automatic save is not a command, so it never moves the page.
      if (id === "docmanager:save") this.#awaitVerdict(this.#panelOf(shell.currentWidget?.context?.path ?? ""));
    });
    editors.widgetAdded.connect((_, editor) => editor.toggleClass("dl-exercise-file", isExerciseFile(editor)));
    shell.currentChanged.connect(() => this.#reloadChangedFiles());
    window.addEventListener("focus", () => this.#reloadChangedFiles());
  }

  watch(notebook) {
    this.#lessons.add(notebook);
    this.restored.then(() => this.#joinOtherLessons(notebook));
    notebook.node.addEventListener("click", (event) => this.#saveBeforeReset(event), { capture: true });
    const observer = new MutationObserver((changes) => {
      for (const { target, oldValue } of changes) {
        if (oldValue?.includes("dl-busy") && target.matches(".dl-verdict:not(.dl-busy)")) this.#afterVerdict(target);
        const isOrWasBusy = oldValue?.includes("dl-busy") || target.matches(".dl-busy");
        if (isOrWasBusy && target.matches(".dl-answer")) showAnswer(target);
      }
    });
    observer.observe(notebook.node, { subtree: true, attributeFilter: ["class"], attributeOldValue: true });
    notebook.disposed.connect(() => {
      observer.disconnect();
      this.#lessons.delete(notebook);
    });
  }

  #sharePane(one, other) {
    return this.shell.getMainAreaTabBar(one) === this.shell.getMainAreaTabBar(other);
  }

  // JupyterLab opens a notebook in the pane that has the focus. That is often the editor's pane.
  #joinOtherLessons(lesson) {
    const isAmongFiles = (one) => this.editors.filter(isExerciseFile).some((file) => this.#sharePane(file, one));
    const other = [...this.#lessons].find((one) => !isAmongFiles(one));
    if (other && isAmongFiles(lesson)) {
      const activate = this.shell.currentWidget === lesson;
      this.shell.add(lesson, "main", { ref: other.id, mode: "tab-after", activate });
    }
  }

  // The button asks for the pane on the right. The other files may be elsewhere, or this one may hide the lesson.
  #joinOtherFiles(editor, lesson) {
    const other = this.editors.find((one) => one !== editor && isExerciseFile(one) && !this.#sharePane(one, lesson));
    if (other && !this.#sharePane(editor, other)) {
      this.shell.add(editor, "main", { ref: other.id, mode: "tab-after" });
    } else if (this.#sharePane(editor, lesson)) {
      this.shell.add(editor, "main", { ref: lesson.id, mode: "merge-right" });
    }
  }

  #panelOf(path) {
    const visible = [...this.#lessons].filter((notebook) => notebook.isVisible);
    const panels = visible.flatMap((notebook) => [...notebook.node.querySelectorAll(".dl-panel")]);
    return panels.find((panel) => isInExercise(path, panel));
  }

  async #afterOpen(path, opened) {
    const panel = this.#panelOf(path);
    if (!panel) return;
    const width = panel.offsetWidth;
    const lesson = [...this.#lessons].find(({ node }) => node.contains(panel));
    const editor = await opened;
    if (!editor) return;
    this.#joinOtherFiles(editor, lesson);
    if (window.innerWidth < WIDE_WINDOW) this.shell.collapseLeft();
    await nextFrame();
    await nextFrame();
    // At another width, the text above the panel has another height.
    if (panel.offsetWidth !== width) panel.scrollIntoView({ block: "start" });
  }

  #awaitVerdict(panel) {
    this.#awaitedVerdict = panel?.querySelector(".dl-verdict");
    // The panel must be on the screen, or the browser does not lay it out.
    this.#awaitedVerdict?.scrollIntoView({ block: "nearest" });
  }

  async #afterVerdict(verdict) {
    this.#reloadChangedFiles();
    if (verdict !== this.#awaitedVerdict) return;
    this.#awaitedVerdict = null;
    await nextFrame();
    // As much of the verdict as fits, and in any case its first line, which the cause follows.
    verdict.scrollIntoView({ block: "nearest" });
    verdict.querySelector(".dl-item")?.scrollIntoView({ block: "nearest" });
  }

  // Reset makes a backup of the files, so edits that are only in the editor are saved first.
  async #saveBeforeReset(event) {
    const button = event.target.closest(".dl-reset");
    if (!button) return;
    const panel = button.closest(".dl-panel");
    const unsaved = () => this.editors.filter(({ context }) => context.model.dirty && isInExercise(context.path, panel));
    if (!unsaved().length) return;
    event.stopPropagation();
    await Promise.all(unsaved().map(({ context }) => context.save()));
    if (!unsaved().length) button.click();
  }

  // An editor follows its file, as after Reset or `daglings reset`. One with unsaved edits is left alone.
  #reloadChangedFiles() {
    if (!this.#lessons.size) return;
    this.editors.filter(isExerciseFile).forEach(async ({ context }) => {
      const isSaved = () => context.isReady && !context.isDisposed && !context.model.dirty;
      if (!isSaved()) return;
      const file = await this.contents.get(context.path, { content: false }).catch(() => null);
      if (file && isSaved() && file.last_modified !== context.contentsModel.last_modified) await context.revert();
    });
  }
}
