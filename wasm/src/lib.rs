//! The engine's WebAssembly exports. They convert arguments and results and decide nothing; the
//! TypeScript in `../ts` turns them into the npm package.

#[cfg(feature = "compact")]
mod batch;
#[cfg(feature = "compact")]
mod compact;
#[cfg(feature = "compiler")]
mod compiler;
#[cfg(feature = "tools")]
mod evolve;
mod failure;
#[cfg(feature = "tools")]
mod generate;
#[cfg(target_family = "wasm")]
mod heap;
#[cfg(feature = "tools")]
mod infer;
mod input;
#[cfg(feature = "migrate")]
mod migrate;
#[cfg(any(feature = "compiler", feature = "tools"))]
mod source;
#[cfg(feature = "tools")]
mod tools;
