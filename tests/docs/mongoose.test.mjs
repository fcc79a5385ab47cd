// What docs/adopting.md promises a Mongoose application, on a real MongoDB. The tests run in order.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { beside, client } from "../support/clients.mjs";
import { startMongodb } from "../support/databases.mjs";
import { startServer } from "../support/server.mjs";

const mongoose = client("mongoose");
const { Schema, Types } = mongoose;
after(() => mongoose.disconnect());
const { store, docschema } = await beside(startMongodb, ({ host }) => `mongodb://${host}/shop`);
await mongoose.connect(store);

const required = (type, more) => ({ type, required: true, ...more });
const to = (ref) => required(Schema.Types.ObjectId, { ref });
const User = mongoose.model("User", new Schema({ email: required(String, { unique: true }), name: required(String), active: Boolean }));
const Product = mongoose.model("Product", new Schema({ name: required(String), type: required(String), price: required(Number) }));
const Order = mongoose.model(
  "Order",
  new Schema(
    { buyer: to("User"), status: required(String), lines: [{ product: to("Product"), count: required(Number) }] },
    { timestamps: true },
  ),
);
const Event = mongoose.model("Event", new Schema({ userId: to("User"), at: required(Date) }));
const Click = Event.discriminator("Click", new Schema({ url: required(String) }));
const models = [User, Product, Order, Event];
await Promise.all(models.map((model) => model.init()));

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const users = await User.insertMany(
  times(60, (n) => ({ email: `user${n}@example.com`, name: `User ${n}`, active: n % 3 ? true : undefined })),
);
const products = await Product.insertMany(times(40, (n) => ({ name: `Item ${n}`, type: n % 2 ? "book" : "film", price: n + 0.5 })));
const order = (n) => ({
  buyer: users[n % 50]._id,
  status: n % 2 ? "paid" : "open",
  lines: [{ product: products[n % 40]._id, count: 1 + (n % 3) }],
});
const orders = await Order.insertMany(times(300, order));
await Event.insertMany(times(30, (n) => ({ userId: users[n]._id, at: new Date(n * 1e9) })));
await Click.insertMany(times(10, (n) => ({ userId: users[n]._id, at: new Date(n * 1e9), url: `/page/${n}` })));

const contents = async ({ collection }) => [await collection.find().sort({ _id: 1 }).toArray(), await collection.indexes()];

/** All that the application can see, with each value's type. */
async function seen() {
  return {
    collections: await Promise.all(models.map(contents)),
    counts: await Promise.all(models.flatMap((model) => [model.countDocuments(), model.estimatedDocumentCount()])),
    prices: (await Product.find()).map((product) => product.price.toString()),
    buyers: (await Order.find({ status: "paid" }).populate("buyer")).map(({ buyer }) => buyer.email),
  };
}
const original = await seen();

test("adopting the database changes nothing that the application sees", async () => {
  const { buckets } = docschema("adopt --all-buckets --json");
  const names = Object.values(buckets).flatMap(({ kinds }) => kinds.map(({ name }) => name));
  assert.deepEqual(names, ["events", "Click", "orders", "products", "users"]);
  const { buyer, lines } = buckets.orders.kinds[0].schema.properties;
  assert.deepEqual([buyer["x-references"], lines.items.properties.product["x-references"]], ["users", "products"]);
  assert.deepEqual(await seen(), original);

  const { scanned, valid, references, dangling } = docschema("audit --all-buckets --json");
  assert.deepEqual({ scanned, valid, references, dangling }, { scanned: 440, valid: 440, references: 640, dangling: 0 });
});

test("one audit finds every planted fault, and nothing else", async () => {
  const faults = [
    [User, { $unset: { email: 1 } }],
    [User, { $set: { active: "yes" } }],
    [Product, { $set: { price: "9.50" } }],
    [Product, { $set: { type: "flim" } }],
    [Order, { $set: { status: null } }],
    [Order, { $set: { "lines.0.count": 1.5 } }],
    [Order, { $set: { createdAt: "yesterday" } }],
    [Order, { $set: { buyer: new Types.ObjectId() } }],
    [Order, { $set: { buyer: products[0]._id } }],
    [Order, { $set: { "lines.0.product": new Types.ObjectId() } }],
    [Event, { $unset: { at: 1 } }],
    [Click, { $set: { url: 404 } }],
    [Order, { $set: { createdAt: new Date().toISOString() } }],
    [Order, { $set: { buyer: users[0].id } }],
  ];
  const planted = [];
  for (const [index, [model, change]] of faults.entries()) {
    const { _id } = await model.findOne().sort({ _id: 1 }).skip(index % 10);
    planted.push([model.collection, await model.collection.findOneAndUpdate({ _id }, change)]);
  }
  const rows = docschema("audit --all-buckets --format csv", { status: 1 }).trim().split("\r\n").slice(1);
  const found = new Set(rows.map((row) => row.replaceAll('"', "").split(",", 2).join()));
  assert.deepEqual(found, new Set(planted.map(([{ name }, { _id }]) => `${name},${_id}`)));

  for (const [collection, document] of planted) await collection.replaceOne({ _id: document._id }, document);
  docschema("audit --all-buckets");
});

test("references are joined, and guarded on delete", async (context) => {
  const [buyer, idle] = [users[0].id, users[59].id];
  const { children } = JSON.parse(docschema(`join users orders --bucket users --key ${buyer}`));
  assert.deepEqual(children.map(({ key }) => key), (await Order.find({ buyer }).sort({ _id: 1 })).map(({ id }) => id));

  const server = await startServer({ demo: false, store, options: ["--bucket", "users"] });
  context.after(server.stop);
  const remove = async (key) => (await fetch(`${server.url}/api/buckets/users/docs/${key}`, { method: "DELETE" })).status;
  const before = await User.collection.findOne({ _id: users[59]._id });
  assert.deepEqual([await remove(buyer), await remove(idle)], [409, 204]);
  await User.collection.insertOne(before);
});

test("under enforcement the application's own writes pass, and drift does not", async () => {
  docschema("enforce --all-buckets --install");
  assert.deepEqual(await seen(), original);

  await User.create({ email: "new@example.com", name: "New" });
  await assert.rejects(User.create({ email: "new@example.com", name: "Twice" }), { code: 11000 });
  await Order.create(order(1));
  await Click.create({ userId: users[0]._id, at: new Date(), url: "/" });
  orders[0].lines.push({ product: products[1]._id, count: 2 });
  await orders[0].save();
  assert.equal((await User.updateMany({ active: { $exists: false } }, { active: false })).modifiedCount, 21);
  assert.equal((await Product.updateMany({}, { $inc: { price: 0.5 } })).modifiedCount, 40);
  await assert.rejects(Product.collection.insertOne({ name: "No price", type: "book" }), { code: 121 });
  await assert.rejects(Event.collection.updateOne({ __t: "Click" }, { $unset: { url: 1 } }), { code: 121 });
  docschema("audit --all-buckets");
});

test("deleting every user leaves the schemas, which then find the orphans", async () => {
  assert.equal((await User.deleteMany({})).deletedCount, 61);
  assert.equal(docschema("audit --all-buckets --json", { status: 1 }).dangling, 301 + 41);
  await assert.rejects(User.collection.insertOne({}), { code: 121 });

  docschema("uninstall --all-buckets --apply");
  const left = await mongoose.connection.db.listCollections().toArray();
  assert.deepEqual(left.map(({ name }) => name).toSorted(), ["events", "orders", "products", "users"]);
  await User.collection.insertOne({});
});
