"""Builds the solver's machine code: numba's own output for the ladder's board, as one flat array.

kernels --numba--> LLVM IR --prune--> assembly --one section--> bytes that run at any address
"""

import contextlib
import re
import sysconfig
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.machine_code import is_x86_64_linux
from connectx.runtime.solver.native import compile_prove
from connectx.shipped_code import CPU, FEATURES, TRIPLE, MachineCode, source_digest
from connectx.system.jobs import LocalPool

ENTRY_SYMBOL = "prove"
OLDEST_LLVM = (20,)  # for llvmlite's new pass manager


def build_machine_code() -> MachineCode:
    """The same bytes on any CPU, given the same numba and LLVM."""
    if not is_x86_64_linux():
        raise ConnectXError("the machine code can be built only on x86-64 Linux")
    # numba settles on a CPU once, when it is imported, so this takes a process of its own.
    target = {"NUMBA_CPU_NAME": CPU, "NUMBA_CPU_FEATURES": FEATURES}
    with contextlib.closing(LocalPool(target)) as pool:
        return pool.start(compile_machine_code).result()


def compile_machine_code() -> MachineCode:
    import numba
    from llvmlite import binding as llvm

    if llvm.llvm_version_info < OLDEST_LLVM:
        raise ConnectXError(f"building needs numba 0.62 or later, not {numba.__version__}")
    cfunc = compile_prove(LADDER)
    target = llvm.Target.from_triple(TRIPLE)
    machine = target.create_target_machine(CPU, FEATURES, opt=3, reloc="pic", codemodel="small")
    assembly = machine.emit_assembly(pruned(cfunc, machine))
    code = assemble(in_one_section(assembly), machine)
    backend = ".".join(map(str, llvm.llvm_version_info))
    python = sysconfig.get_python_version()  # numba starts from its bytecode
    compiler = f"numba {numba.__version__} and LLVM {backend}, on Python {python}"
    return MachineCode(np.frombuffer(code, np.uint8), source_digest(), compiler)


def pruned(cfunc: Any, machine: Any) -> Any:
    """Its module, less the calls into Python that would report an exception. No kernel raises."""
    from llvmlite import binding as llvm

    module = llvm.parse_assembly(cfunc.inspect_llvm())
    module.get_function(cfunc.native_name).name = ENTRY_SYMBOL
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY_SYMBOL:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_ipsccp_pass()  # proves that the status is always "no exception"
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module


def in_one_section(assembly: str) -> str:
    """With constants beside the code and no global name, the assembler leaves nothing to link."""
    assembly = re.sub(r"\.section\s+\.rodata.*", ".text", assembly)
    assembly = re.sub(r"(?m)^\s*\.(globl|cfi_).*", "", assembly)
    return f".text\njmp {ENTRY_SYMBOL}\n{assembly}"


def assemble(assembly: str, machine: Any) -> bytes:
    from llvmlite import binding as llvm

    llvm.initialize_native_asmparser()
    escaped = "".join(f"\\{byte:02X}" for byte in assembly.encode())
    module = llvm.parse_assembly(f'target triple = "{TRIPLE}"\nmodule asm "{escaped}"')
    sections = llvm.ObjectFileRef.from_data(machine.emit_object(module)).sections()
    contents = {section.name(): section.data() for section in sections}
    if b".rela.text" in contents:
        outside = ", ".join(sorted(set(re.findall(r"([\w.]+)@(?:PLT|GOT)", assembly))))
        raise ConnectXError(f"the kernels must call nothing outside themselves, but need {outside}")
    return contents[b".text"]
