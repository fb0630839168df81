//! Code generated from the WIT.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "plugin",
    imports: {
        "reeve:plugin/files.walk": async | trappable,
        "reeve:plugin/files.search": async | trappable,
        "reeve:plugin/process.[method]child.next": async | trappable,
        default: trappable,
    },
    exports: { default: async },
    with: { "reeve:plugin/process.child": reeve_gate::Process },
});
