# Calls a Python skill's run(input, **args). argv[1] is its file, and stdin holds [input, args].
import sys

# The working directory must not stand in for the standard library.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib.machinery
import importlib.util
import json
import os
import types


def main():
    path = sys.argv[1]
    text, args = json.load(sys.stdin.buffer)
    sys.argv[:] = [path]
    sys.path.insert(0, os.path.dirname(path))
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)

    loader = importlib.machinery.SourceFileLoader("skill", path)
    skill = importlib.util.module_from_spec(importlib.util.spec_from_file_location("skill", path, loader=loader))
    sys.modules["skill"] = skill
    loader.exec_module(skill)
    if not callable(getattr(skill, "run", None)):
        sys.exit(f"{path} must define run(input, **kwargs)")

    result = skill.run(text, **args)
    if isinstance(result, types.CoroutineType):
        import asyncio

        result = asyncio.run(result)
    if result is not None:
        print(result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str))


main()
