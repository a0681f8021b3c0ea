"""What import-linter's contracts in pyproject.toml cannot say."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_any_route():
    graph = grimp.build_graph("backstory", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # A cycle raises an error that names its modules. Late imports and those for types count too.
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
