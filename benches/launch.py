"""Run a command and record what it took: `launch.py RESULT_FILE COMMAND...`.

A child starts with its parent's peak memory. This parent is a bare interpreter of a few
megabytes, so whatever the benchmark has loaded stays out of the command's figure.
"""

import os
import sys
import time

result, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
with open(result, "w") as file:
    print(seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=file)
