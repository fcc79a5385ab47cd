//! Sending files of documents, and fetching them.

use docschema_api::{ExportRequest, FilePreview, ImportOptions, Imported, PreviewOptions};
use docschema_web_model::import::media_type;
use gloo_net::http::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use web_sys::{Blob, File};

use super::http::{body, receive_file, request, send_file};
use super::{Answer, Client, Watcher};

impl Client {
    pub async fn preview_file(
        self,
        file: File,
        options: PreviewOptions,
        watch: Watcher,
    ) -> Answer<FilePreview> {
        self.upload(&["import", "preview"], &file, &options, watch).await
    }

    pub async fn import(
        self,
        file: File,
        options: ImportOptions,
        watch: Watcher,
    ) -> Answer<Imported> {
        self.upload(&["import"], &file, &options, watch).await
    }

    /// What an import left out, as JSON Lines.
    pub async fn error_file(self, id: String) -> Answer<Blob> {
        receive_file(self.request(Method::GET, &["import", "errors", &id]), None).await
    }

    pub async fn export(self, request: ExportRequest) -> Answer<Blob> {
        receive_file(self.request(Method::POST, &["export"]), body(&request)?).await
    }

    /// The file is the body, so the members of `options` go into the query.
    async fn upload<T: DeserializeOwned>(
        &self,
        steps: &[&str],
        file: &File,
        options: &impl Serialize,
        watch: Watcher,
    ) -> Answer<T> {
        let options = serde_json::to_value(options).unwrap_or_default();
        let given = options.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null());
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let given: Vec<_> = given.map(|(name, value)| (name.as_str(), text(value))).collect();
        let query: Vec<_> = given.iter().map(|(name, it)| (*name, Some(it.as_str()))).collect();
        let request = request(Method::POST, &self.url(steps, &query));
        let reply =
            send_file(request.header("Content-Type", media_type(&file.name())), file).await?;
        self.finish(reply, &watch).await?.json()
    }
}
