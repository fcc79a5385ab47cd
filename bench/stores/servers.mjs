// CouchDB and MongoDB on loopback, each with the plainest ways to read a whole bucket.
import { join } from "node:path";
import { MongoClient } from "mongodb";
import { startCouchdb, startMongodb } from "../../tests/support/databases.mjs";
import { folder } from "../backend/support.mjs";

export async function couchdb() {
  const { host, login, stop } = await startCouchdb(join(folder, "couchdb"));
  const headers = { authorization: `Basic ${btoa(login)}` };
  const all = (bucket) => fetch(`http://${host}/${bucket}/_all_docs?include_docs=true`, { headers });
  return {
    stop,
    url: `couchdb://${login}@${host}`,
    bytes: async (bucket) => (await all(bucket)).body.pipeTo(new WritableStream()),
    decoded: async (bucket) => (await (await all(bucket)).json()).rows.length,
  };
}

export async function mongodb() {
  const { host, stop } = await startMongodb(join(folder, "mongodb"));
  const url = `mongodb://${host}/bench`;
  const client = await MongoClient.connect(url);
  const read = async (bucket, options) => {
    const cursor = client.db().collection(bucket).find({}, options);
    let count = 0;
    while (await cursor.hasNext()) count += cursor.readBufferedDocuments().length;
    return count;
  };
  return {
    stop: () => client.close().then(stop),
    url,
    bytes: (bucket) => read(bucket, { raw: true }),
    decoded: (bucket) => read(bucket, {}),
  };
}
