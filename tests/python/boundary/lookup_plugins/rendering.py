from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    """Renders its terms, or the variables that they name, with the usual delimiters or with its own."""

    def run(self, terms, variables=None, by_name=False, brackets=False):
        overrides = {"variable_start_string": "[%", "variable_end_string": "%]"}
        values = [variables[term] for term in terms] if by_name else terms
        if not brackets:
            return [self._templar.template(value) for value in values]
        if hasattr(self._templar, "evaluate_expression"):
            return [self._templar.template(value, overrides=overrides) for value in values]
        with self._templar.set_temporary_context(**overrides):
            return [self._templar.template(value) for value in values]
