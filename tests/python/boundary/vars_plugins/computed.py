from ansible import template
from ansible.plugins.vars import BaseVarsPlugin

trust = getattr(template, "trust_as_template", str)


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities):
        return {"from_vars_plugin": trust("db.{{ inventory_hostname }}")}
