import pickle
from pathlib import Path

from ansible.plugins.cache import BaseCacheModule

DOCUMENTATION = "name: folder"


class CacheModule(BaseCacheModule):
    _persistent = False

    def get(self, key):
        if not self.contains(key):
            raise KeyError(key)
        return pickle.loads(Path(f"made/{key}.facts").read_bytes())

    def set(self, key, value):
        Path(f"made/{key}.facts").write_bytes(pickle.dumps(dict(value)))

    def keys(self):
        return [path.stem for path in Path("made").glob("*.facts")]

    def contains(self, key):
        return key in self.keys()

    def delete(self, key):
        Path(f"made/{key}.facts").unlink()

    def flush(self):
        for key in self.keys():
            self.delete(key)

    def copy(self):
        return {key: self.get(key) for key in self.keys()}
