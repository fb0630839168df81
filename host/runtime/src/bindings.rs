//! Code generated from the WIT.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "plugin",
    imports: {
        "reeve:plugin/ask": async | trappable,
        "reeve:plugin/files": async | trappable,
        "reeve:plugin/process.spawn": async | trappable,
        "reeve:plugin/process.[method]child.next": async | trappable,
        default: trappable,
    },
    exports: { default: async },
    with: { "reeve:plugin/process.child": reeve_gate::Process },
});
