//! Weighs a compiled validator together with the npm package's runtime, by compressing both.

use js_sys::{ArrayBuffer, Promise};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::client::{self, Answer};
use crate::fetched::Fetched;
use crate::ui::chart::{meter, worded_tile};
use crate::ui::{Tone, bytes};

/// `docschema/runtime` as a bundler puts it in a page. xtask builds it.
const RUNTIME: &str = "/assets/runtime.js";

#[wasm_bindgen]
extern "C" {
    type CompressionStream;
    #[wasm_bindgen(constructor, catch)]
    fn new(format: &str) -> Result<CompressionStream, JsValue>;

    type ReadableStream;
    #[wasm_bindgen(method, js_name = pipeThrough)]
    fn pipe_through(this: &ReadableStream, through: &CompressionStream) -> ReadableStream;

    type Response;
    #[wasm_bindgen(constructor)]
    fn new(body: &JsValue) -> Response;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Response) -> ReadableStream;
    #[wasm_bindgen(method, js_name = arrayBuffer)]
    fn array_buffer(this: &Response) -> Promise;
}

pub fn figures(validator: String) -> AnyView {
    Fetched::new(move || weigh(validator.clone())).show(|&[runtime, whole]| {
        // To the precision shown, so that the parts add up.
        let [runtime, whole] = [runtime, whole].map(|size| (size + 50) / 100 * 100);
        let own = whole.saturating_sub(runtime);
        view! {
            <div class="card figures">
                <dl>
                    {worded_tile("In all", bytes(whole), None)}
                    {worded_tile("The runtime, shared by all schemas", bytes(runtime), None)}
                    {worded_tile("This schema and its messages", bytes(own), None)}
                </dl>
                {meter(&[(Some(Tone::Plain), runtime), (None, own)], whole)}
                <p class="muted">"Measured in this browser, by compressing the code with gzip."</p>
            </div>
        }
        .into_any()
    })
}

/// The runtime alone, and with the validator.
async fn weigh(validator: String) -> Answer<[u64; 2]> {
    let runtime = client::asset(RUNTIME).await?;
    Ok([gzipped(&runtime).await?, gzipped(&(runtime + &validator)).await?])
}

async fn gzipped(text: &str) -> Answer<u64> {
    let packed = async {
        let stream = Response::new(&text.into()).body();
        let packed = stream.pipe_through(&CompressionStream::new("gzip")?);
        Response::new(&packed).array_buffer().await
    };
    match packed.await {
        Ok(buffer) => Ok(buffer.unchecked_into::<ArrayBuffer>().byte_length().into()),
        Err(_) => Err(client::problem("Not measured", "This browser cannot compress text.")),
    }
}
