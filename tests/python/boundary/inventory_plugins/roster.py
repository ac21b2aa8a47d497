from ansible import template
from ansible.plugins.inventory import BaseInventoryPlugin

DOCUMENTATION = "name: roster"
trust = getattr(template, "trust_as_template", str)


class InventoryModule(BaseInventoryPlugin):
    NAME = "roster"

    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path, cache)
        for host in open(path).read().split():
            inventory.add_host(host)
            inventory.set_variable(host, "ansible_connection", "local")
            inventory.set_variable(host, "from_roster", trust("www.{{ inventory_hostname }}"))
            inventory.set_variable(host, "seen_extra", self._vars["extra"])
