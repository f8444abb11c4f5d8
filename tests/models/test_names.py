import ast
import inspect

from hydrolib import models


def test_the_names_imported_on_first_use_are_those_that_digests_and_type_checkers_see():
    declared = {
        alias.name: node.module
        for node in ast.walk(ast.parse(inspect.getsource(models)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hydrolib.models.")
        for alias in node.names
    }
    assert declared == {name: getattr(models, name).__module__ for name in models.__all__}
