order.push("second, beside the worker");
