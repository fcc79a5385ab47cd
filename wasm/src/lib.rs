//! The engine's WebAssembly exports. They convert arguments and results and decide nothing; the
//! TypeScript in `../ts` turns them into the npm package.

mod catalog;
mod failure;
#[cfg(target_family = "wasm")]
mod heap;
#[cfg(feature = "tools")]
mod infer;
mod input;
mod source;
#[cfg(feature = "tools")]
mod tools;
mod validator;
