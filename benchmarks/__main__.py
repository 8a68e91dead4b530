"""Every benchmark of speed and memory, each in a process of its own: python -m benchmarks"""

import os
import platform
import subprocess
import sys

# The simulations of error rates run by name only, and so do durability, fuzzing, study and wide.
TOPICS = ["scoring", "intervals", "slices", "selectors", "repaint", "serving", "scale"]
TOPICS += ["uploads", "imports", "model_report", "selecting", "multiclass"]
TOPICS += ["crowding", "goal", "rows", "estimators"]

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
failed = []
for topic in sys.argv[1:] or TOPICS:
    print(f"\n== {topic}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"]).returncode:
        failed.append(topic)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
