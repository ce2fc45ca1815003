"""The shipped configuration of JupyterHub, less what needs root: the password check, the group and the switch of user.

The one learner is whoever runs the tests, with a home in the hub's folder.
"""

import grp
import os
import pwd
from pathlib import Path

from jupyterhub.auth import PAMAuthenticator
from jupyterhub.spawner import LocalProcessSpawner

HOME = Path("home").absolute()


class OnePassword(PAMAuthenticator):
    async def authenticate(self, handler, data):
        return data["username"] if data["password"] == os.environ["HUB_PASSWORD"] else None


class SameUser(LocalProcessSpawner):
    def make_preexec_fn(self, name):
        return lambda: os.chdir(HOME)

    def user_env(self, env):
        return super().user_env(env) | {"HOME": str(HOME), "JAX_PLATFORMS": "cpu"}


c = get_config()  # noqa: F821
load_subconfig("jupyterhub_config.py", path=str(Path(__file__).parent.parent / "extensions"))  # noqa: F821

c.JupyterHub.authenticator_class = OnePassword
c.PAMAuthenticator.allowed_groups = {grp.getgrgid(pwd.getpwuid(os.getuid()).pw_gid).gr_name}
c.JupyterHub.spawner_class = SameUser
c.Spawner.args = ["--allow-root"]
