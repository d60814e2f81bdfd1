order.push("second, beside its importer");
