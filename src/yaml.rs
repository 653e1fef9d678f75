//! Reading YAML that users wrote.
