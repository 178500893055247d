"""A Blender process. It reads one task from standard input, and reports on standard output in JSON lines."""

import json
import os
import sys
from importlib import import_module

import cv2

from generator.errors import RequestError
from generator.lifetime import end_with_parent


def main() -> None:
    end_with_parent()
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Cycles prints many lines a frame; errors go to stderr
    cv2.setNumThreads(1)  # there is a process for each core
    task, arguments = json.load(sys.stdin)
    module, function = task.split(".")
    try:
        for result in getattr(import_module(f"generator.blender.{module}"), function)(**arguments):
            print(json.dumps(["result", result]), file=reports)
        print(json.dumps(["done", None]), file=reports)
    except RequestError as error:
        print(json.dumps(["refused", str(error)]), file=reports)


if __name__ == "__main__":
    main()
