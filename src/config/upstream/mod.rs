//! Providers, routes and prices.
