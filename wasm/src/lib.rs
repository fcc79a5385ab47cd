//! The engine's WebAssembly exports. They convert arguments and results and decide nothing; the
//! TypeScript in `../ts` turns them into the npm package.

#[cfg(feature = "compact")]
mod batch;
#[cfg(feature = "validator")]
mod catalog;
#[cfg(feature = "compact")]
mod compact;
#[cfg(feature = "tools")]
mod evolve;
mod failure;
#[cfg(target_family = "wasm")]
mod heap;
#[cfg(feature = "tools")]
mod infer;
mod input;
#[cfg(feature = "migrate")]
mod migrate;
#[cfg(feature = "validator")]
mod source;
#[cfg(feature = "tools")]
mod tools;
#[cfg(feature = "validator")]
mod validator;
