#!/bin/sh
'''exec' "$(dirname "$(readlink -f "$0")")/papillon" papi_hl_output_writer.py "$@"

`papillon report` under the name of PAPI's script. People run that directly or with `python`, so
this is a shell script in its first two lines, and Python as a whole.
'''

import os
import sys

papillon = os.path.join(os.path.dirname(os.path.realpath(__file__)), "papillon")
os.execv(papillon, [papillon, "papi_hl_output_writer.py"] + sys.argv[1:])
