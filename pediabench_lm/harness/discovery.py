"""Make `lm_eval` find our tasks without --include_path.

lm-eval has no plug-in hook for tasks, so a .pth file calls `install` at every Python start. It
waits until lm-eval's TaskManager is imported, and then adds our folder to its include paths.
Keep this module tiny and free of imports. PEDIABENCH_DISCOVERY=0 switches it off.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_WATCHED_MODULE = "lm_eval.tasks"


def task_folder() -> str:
    """The folder to give to --include_path."""
    from pediabench_lm.core.files import TASK_FOLDER

    return str(TASK_FOLDER)


def install() -> None:
    if os.environ.get("PEDIABENCH_DISCOVERY", "").lower() in ("0", "false", "no", "off"):
        return
    if _WATCHED_MODULE in sys.modules:
        _extend_task_manager(sys.modules[_WATCHED_MODULE])
    elif not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    """Lets the other finders find the watched module, and acts once it has loaded."""

    searching = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name != _WATCHED_MODULE or self.searching:
            return None
        from importlib.util import find_spec

        self.searching = True
        try:
            spec = find_spec(name)
            loader: Any = spec and spec.loader
            execute = loader.exec_module

            def execute_then_extend(module: "ModuleType") -> None:
                execute(module)
                if module.__name__ == _WATCHED_MODULE:
                    _extend_task_manager(module)

            loader.exec_module = execute_then_extend
        except Exception:  # whatever went wrong, the ordinary import must go ahead
            return None
        finally:
            self.searching = False
        return spec


def _extend_task_manager(module: "Any") -> None:
    import functools
    import inspect

    try:
        original = module.TaskManager.__init__
        signature = inspect.signature(original)
        folder = task_folder()
    except Exception:  # lm-eval has changed; --include_path still works
        return
    if "include_path" not in signature.parameters or hasattr(original, "finds_pediabench"):
        return

    @functools.wraps(original)
    def with_our_tasks(*args: "Any", **kwargs: "Any") -> None:
        call = signature.bind(*args, **kwargs)
        # A caller who leaves out lm-eval's own tasks wants only the folders that they name.
        if call.arguments.get("include_defaults", True):
            theirs = call.arguments.get("include_path") or []
            theirs = theirs if isinstance(theirs, list | tuple) else [theirs]
            if os.path.realpath(folder) not in map(os.path.realpath, theirs):
                call.arguments["include_path"] = [folder, *theirs]  # later paths win
        original(*call.args, **call.kwargs)

    vars(with_our_tasks)["finds_pediabench"] = True
    module.TaskManager.__init__ = with_our_tasks
