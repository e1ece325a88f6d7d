"""The files of one report: where they go, and whether they may be replaced or are up to date."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mkreport.errors import MkreportError
from mkreport.publish.files import Content, parts_of, write_all
from mkreport.publish.marks import receipt_file, with_receipt
from mkreport.publish.outputs import OUTPUTS


@dataclass(frozen=True)
class Destination:
    """`kinds` are keys of `OUTPUTS`. `inputs` are the files that the report is built from."""

    folder: Path
    name: str
    kinds: Collection[str]
    inputs: Sequence[Path] = ()

    @property
    def paths(self) -> dict[str, Path]:
        return {
            kind: self.folder / f"{self.name}{output.suffix}"
            for kind, output in OUTPUTS.items()
            if kind in self.kinds
        }

    def check_replaceable(self) -> None:
        sources = [source for source in self.inputs if source.exists()]
        for kind, path in self.paths.items():
            if not os.path.lexists(path):
                continue
            if path.exists() and any(path.samefile(source) for source in sources):
                problem = "is an input of this report"
            elif not path.is_file() or OUTPUTS[kind].stamp_of(path) is None:
                problem = "exists, and mkreport did not write it or it has been edited since"
            else:
                continue
            raise MkreportError(
                f"{str(path)!r} {problem}, so it was left alone. Move it, or choose another "
                "--name or --output."
            )

    def common_stamp(self) -> str | None:
        """The stamp that all the files carry, if they are all there, whole and of one build."""
        files = [(OUTPUTS[kind], path) for kind, path in self.paths.items()]
        stamp, *others = {output.stamp_of(path) for output, path in files}
        if stamp is None or others or not all(output.is_whole(path) for output, path in files):
            return None
        return stamp

    def write(
        self, contents: Mapping[str, Content], stamp: str, first: Mapping[Path, bytes]
    ) -> list[Path]:
        """Put every kind's content in place in one step, after the files in `first`."""
        self.check_replaceable()
        files: dict[Path, Content] = dict(first)
        for kind, path in self.paths.items():
            output, content = OUTPUTS[kind], contents[kind]
            if output.stamp_in is None:
                parts, old_stamp = parts_of(content), output.stamp_of(path)
                content, files[receipt_file(path)] = with_receipt(path, parts, stamp, old_stamp)
            files[path] = content
        tables = (path for kind, path in self.paths.items() if not OUTPUTS[kind].is_rendered)
        write_all(files, dict.fromkeys(tables, self.inputs))
        return list(self.paths.values())
