"""How numba compiles the suite's own code: kernels are inlined, and entry points optimised."""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler

WATCHED: list[Any] = []  # the dispatchers of users' functions that may call themselves


class _InlinedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """It holds a function's instructions as they were lowered, for its callers to take in."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """The entry point does that."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _EntryPointLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """In one go, with neighbouring stores merged. numba's first pass is for its allocations."""
        self._link_recursion()
        passes, builder = self._codegen._module_pass_manager(slp_vectorize=True)
        passes.run(self._final_module, builder)

    def _link_recursion(self) -> None:
        """numba leaves some recursive calls to pointers, which it never fills in cached code."""
        module, prefix = self._final_module, codegen.RuntimeLinker.PREFIX
        compiled = [result for function in WATCHED for result in function.overloads.values()]
        libraries = {prefix + r.fndesc.mangled_name: r.library for r in compiled}
        while pointers := [
            v.name for v in module.global_variables if v.is_declaration and v.name in libraries
        ]:
            name, target = pointers[0], pointers[0].removeprefix(prefix)
            filled = f'declare i32 @"{target}"()\n@"{name}" = weak_odr constant ptr @"{target}"'
            module.link_in(binding.parse_assembly(filled))
            module.link_in(libraries[name]._get_module_for_linking(), preserve=True)


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba would optimise and assemble each kernel by itself, though only its copies ever run."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _InlinedLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class EntryPointCompiler(compiler.Compiler):  # type: ignore[misc]
    """It takes it that no array which is written to overlaps another argument.

    A game's fields can then stay in registers while its features are written.
    """

    def define_pipelines(self) -> Any:
        state = self.state
        state.flags.noalias = True
        state.library = _EntryPointLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()
