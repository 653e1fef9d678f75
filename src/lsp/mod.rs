//! The language server.

pub fn serve() -> Result<(), String> {
    Err("the language server is not built yet".into())
}
