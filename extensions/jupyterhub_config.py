"""A class server: jupyterhub -f jupyterhub_config.py, as root, from the environment that has Kernel Workbench.

Learners log in with their own system passwords, and only members of the group "workbench" may. It listens on
loopback until --ip says otherwise; give --ssl-key and --ssl-cert with that.
"""

import os
import sys
from pathlib import Path

from workbench.lessons import DEFAULT_FOLDER
from workbench.runtime.connection import ADDRESS_VARIABLE, CERTIFICATE_VARIABLE

c = get_config()  # noqa: F821 - JupyterHub provides it

c.JupyterHub.ip = "127.0.0.1"
c.JupyterHub.authenticator_class = "pam"
c.Authenticator.allow_all = False
c.PAMAuthenticator.allowed_groups = {"workbench"}
# Otherwise whoever has logged in once stays allowed after leaving the group.
c.Authenticator.allow_existing_users = False

# This runs as the learner, so root writes nothing into a folder that a learner controls.
c.Spawner.cmd = [sys.executable, "-P", "-m", "workbench", "lab", f"~/{DEFAULT_FOLDER}", "--hub"]
# A class logs in all at once.
c.Spawner.http_timeout = 120

# JAX takes memory as it needs it, but never gives any back, so each process also has a ceiling.
environment = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_CLIENT_MEM_FRACTION": os.environ.get("XLA_CLIENT_MEM_FRACTION", "0.1"),
}
if address := os.environ.get(ADDRESS_VARIABLE):
    environment[ADDRESS_VARIABLE] = address
if certificate := os.environ.get(CERTIFICATE_VARIABLE):
    environment[CERTIFICATE_VARIABLE] = str(Path(certificate).expanduser().absolute())
c.Spawner.environment = environment
