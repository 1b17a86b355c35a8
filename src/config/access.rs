//! Gateway keys, their limits, and who may reach each address.
