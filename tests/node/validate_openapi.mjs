// Fails unless standard input is a valid OpenAPI 3.1 document whose references all resolve.
import { readFileSync } from 'node:fs';
import { Validator } from '@seriousme/openapi-schema-validator';

const validator = new Validator();
const result = await validator.validate(JSON.parse(readFileSync(0, 'utf8')));
if (!result.valid || validator.version !== '3.1') throw new Error(JSON.stringify(result.errors));
validator.resolveRefs();
