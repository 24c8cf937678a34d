"""How numba compiles the suite's own code: kernels are inlined, and entry points optimised."""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import cgutils, codegen, compiler, environment, typed_passes, untyped_passes

WATCHED: list[Any] = []  # the dispatchers of users' functions that may call themselves
# With `alwaysinline`, LLVM pastes a function into its callers before it simplifies it. For a user's
# function with many calls, that takes up to ten times as long as the other way round.
_INLINE_ONCE_SIMPLIFIED = '"function-inline-cost"="0"'
binding.set_option("card_envs", "-inline-cost-full")  # or it gives up before it reads that cost


class _InlinedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """It holds a function's instructions as they were lowered, for its callers to take in."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def __init__(self, state: Any) -> None:
        super().__init__(state.targetctx.codegen(), state.func_id.func_qualname)
        self._may_allocate = state.flags.nrt

    def add_ir_module(self, module: Any) -> None:
        text = cgutils.normalize_ir_text(str(module))
        if self._may_allocate:
            text = text.replace(" alwaysinline", f" {_INLINE_ONCE_SIMPLIFIED}")
        self.add_llvm_module(binding.parse_assembly(text))

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        """numba would copy in all that it calls, and so again at every level of calls."""
        self._reload_init.update(*(callee._reload_init for callee in self._linking_libraries))
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """The function, with all that it calls."""
        whole, *called = map(codegen.CPUCodeLibrary._get_module_for_linking, _reached(self))
        whole = whole.clone()
        for module in called:
            whole.link_in(module, preserve=True)
        return whole

    def get_pointer_to_function(self, name: str) -> int:
        return 0


def _reached(library: Any) -> list[Any]:
    """Callers come first, since the linker takes only what is already called."""
    finished: dict[Any, None] = {}

    def visit(caller: Any) -> None:
        for callee in caller._linking_libraries if isinstance(caller, _InlinedLibrary) else ():
            if callee not in finished:
                visit(callee)
        finished[caller] = None

    visit(library)
    return [*reversed(finished)]


class _EntryPointLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """With neighbouring stores merged, and a first round only for code that counts references.

        numba counts them even for a game's fields. Until a round has removed those calls, LLVM must
        read the game again after each.
        """
        self._link_recursion()
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = "internal"  # or another game's of the same name could be called
        rounds: list[dict[str, int]] = [{"slp_vectorize": True}]
        if any(function.name == "NRT_decref" for function in self._final_module.functions):
            rounds.insert(0, {"opt": 1, "loop_vectorize": False})
        for options in rounds:
            passes, builder = self._codegen._module_pass_manager(**options)
            passes.run(self._final_module, builder)

    def _finalize_specific(self) -> None:
        """An inlined function that calls Python, as `print` does, needs its own environment."""
        super()._finalize_specific()
        for variable in self._final_module.global_variables:
            if (found := environment.lookup_environment(variable.name)) is not None:
                self._codegen.set_env(variable.name, found)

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
        self.state.library = _InlinedLibrary(self.state)
        return _without_idle_passes(super().define_pipelines(), self.state)


def _without_idle_passes(pipelines: Any, state: Any) -> Any:
    """Code that cannot allocate has no array expressions or comprehensions to rewrite."""
    if not state.flags.nrt:
        idle = typed_passes.NopythonRewrites, untyped_passes.InlineClosureLikes
        pipelines[0].passes = [step for step in pipelines[0].passes if step[0] not in idle]
    return pipelines


class EntryPointCompiler(compiler.Compiler):  # type: ignore[misc]
    """Compiles with `noalias`: no array that is written to may overlap another argument.

    A game's fields can then stay in registers while its features are written.
    """

    def define_pipelines(self) -> Any:
        state = self.state
        state.flags.noalias = True
        state.library = _EntryPointLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return _without_idle_passes(super().define_pipelines(), state)
