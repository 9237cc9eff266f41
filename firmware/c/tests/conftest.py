"""The installed package, which the tests share."""

import shlex

import pytest
from tools import CRATE, STRICT_FORTRAN, run


class Package:
    """Builds programs in a folder outside the checkout, with the flags that pkg-config gives."""

    def __init__(self, prefix, folder):
        self.prefix, self.folder = prefix, folder
        self.libraries = next(prefix.rglob("libexacta.a")).parent
        (sources,) = self.flags("--variable=fortrandir")
        modules = [f"{sources}/exacta.F90", f"{sources}/exacta_mpi.F90"]
        run("mpifort.mpich", *STRICT_FORTRAN, "-c", *modules, cwd=folder)

    def flags(self, *options):
        path = self.libraries / "pkgconfig"
        return shlex.split(run("pkg-config", *options, "exacta", PKG_CONFIG_PATH=path))

    def build(self, name, *command, static=False):
        if static:
            libraries = ["-l:libexacta.a", "-Wl,--as-needed", *self.flags("--static", "--libs")]
        else:
            libraries = [*self.flags("--libs"), f"-Wl,-rpath,{self.libraries}"]
        run(*command, *self.flags("--cflags"), *libraries, "-o", name, cwd=self.folder)
        return self.folder / name


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """It is staged as a packager would stage it, and then moved. Both paths have a space."""
    root = tmp_path_factory.mktemp("package")
    run(CRATE / "install", "first prefix", cwd=root, DESTDIR=root / "stage")
    assert not (root / "first prefix").exists()
    prefix = next(root.rglob("first prefix")).rename(root / "moved prefix")
    return Package(prefix, tmp_path_factory.mktemp("programs"))
