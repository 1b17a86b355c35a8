//! What a tool's own schema says about each of its properties.
