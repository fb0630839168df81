/* Linux maps a program's pages in blocks, so code that most runs never reach costs memory wherever it lies among the rest.
   This gathers it, by the crate in each function's name. A name that matches nothing does no harm. */
SECTIONS {
  .text.rare : {
    *(.text.unlikely.*)
    *(.text.*cranelift* .text.*regalloc2* .text.*pulley* .text.*gimli* .text.*wasmprinter* .text.*wasmtime_wasi*)
    *(.text.*reeve_tui* .text.*fancy_regex* .text.*syntect* .text.*pulldown_cmark* .text.*ratatui* .text.*crossterm*)
    *(.text.*reeve_mcp* .text.*reeve_serve* .text.*rmcp* .text.*agent_client_protocol*)
    *(.text.*reeve_authoring* .text.*wit_parser* .text.*wit_component* .text.*wasm_encoder* .text.*oci_client*)
    *(.text.*regex_automata* .text.*regex_syntax* .text.*aho_corasick* .text.*similar*)
    *(.text.*reeve_report* .text.*ruzstd* .text.*clap_mangen* .text.*clap_complete* .text.*toml_edit*)
    *(.text.*jsonschema* .text.*referencing*)
    *(.text.*zune_jpeg* .text.*image_webp* .text._ZN5image* .text._ZN3png*)
  }
} INSERT AFTER .text;
